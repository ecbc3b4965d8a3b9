/** A model may copy its prompt, and stored results must not quote a public set. So they point to the passage. */

/** A shorter run of words is a common phrase more than a quotation. */
const FEWEST_WORDS = 8;

const POINTER = /\[prompt, characters (\d+) to (\d+)\]/g;

/** Replaces each long passage that the reply copies from the prompt by its place there. */
export function withoutQuotes(reply: string, prompt: string): string {
  const words = [...reply.matchAll(/\S+/g)].map(({ index, 0: word }) => ({
    from: index,
    to: index + word.length,
  }));
  const copied = (first: number, last: number) =>
    last < words.length && prompt.includes(reply.slice(words[first].from, words[last].to));
  let [text, done] = ["", 0];
  for (let first = 0; first < words.length; first++) {
    let last = first + FEWEST_WORDS - 1;
    if (!copied(first, last)) continue;
    while (copied(first, last + 1)) last++;
    const passage = reply.slice(words[first].from, words[last].to);
    const at = prompt.indexOf(passage);
    text += `${reply.slice(done, words[first].from)}[prompt, characters ${at} to ${at + passage.length}]`;
    [first, done] = [last, words[last].to];
  }
  return text + reply.slice(done);
}

/** The reply as the model wrote it. */
export function withQuotes(stored: string, prompt: string): string {
  return stored.replace(POINTER, (_, from: string, to: string) => prompt.slice(Number(from), Number(to)));
}
