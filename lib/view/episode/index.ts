/** The episode viewer: a transcript with entropy, probes and attention along it. It runs no script. */
import { resolve } from "node:path";
import { z } from "zod";
import { writeFileAtomic } from "../../formats/atomic";
import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { isRecord } from "../../formats/values";
import type { Episode, Focus, Turn } from "../../interpret/episodes";
import { mean } from "../../stats/describe";
import { BLUE, GREY, RED } from "../figure/theme";
import { formatValue, formatPercent } from "../format";
import { Html, tag } from "../html";
import { card } from "../notebook/cards";
import type { Output } from "../notebook/display";
import { reachOf } from "../notebook/tokens";
import { checkPagePath } from "../page-path";
import { attendedMost, attentionTracks, textOf } from "./attention";
import { collapseIn } from "./collapse";
import { bandedTokens, type Track, trackTable } from "./tokens";

const LONG_MESSAGE = 1500;

export function isEpisode(value: unknown): value is Episode {
  return (
    isRecord(value) && ["messages", "turns", "collapses", "notes"].every((key) => Array.isArray(value[key]))
  );
}

/** A read-out over the whole episode, on one scale. */
interface EpisodeTrack {
  name: string;
  of(turn: Turn): number[] | undefined;
  reach: number;
}

function tracksOf({ turns }: Episode, first?: string): EpisodeTrack[] {
  const probes = [...new Set(turns.flatMap((turn) => Object.keys(turn.probes ?? {})))];
  const all: Omit<EpisodeTrack, "reach">[] = [
    { name: "entropy", of: (turn) => turn.entropy },
    { name: "attention", of: (turn) => turn.attention },
    ...probes.map((name) => ({ name, of: (turn: Turn) => turn.probes?.[name] })),
  ];
  const tracks = all
    .filter((track) => turns.some(track.of))
    .map((track) => ({ ...track, reach: reachOf(turns.flatMap((turn) => track.of(turn) ?? [])) }));
  if (first !== undefined && !tracks.some(({ name }) => name === first)) {
    throw new UsageError(
      `This episode has no read-out "${first}". It has: ${tracks.map(({ name }) => name).join(", ")}.`,
    );
  }
  return tracks.sort((a, b) => Number(b.name === first) - Number(a.name === first));
}

const meanOf = (values: number[] | undefined) => (values?.length ? mean(values) : NaN);

function headingOf({ messages, turns, focus, collapses }: Episode, index: number): string {
  const turn = turns.find(({ message }) => message === index);
  return [
    `${index}. ${messages[index].role}`,
    index === focus?.message && "the focus",
    collapses.includes(index) && "collapse",
    turn?.malformed && "garbled call",
    turn?.finish === "length" && "cut off at the length limit",
  ]
    .filter(Boolean)
    .join(" · ");
}

const small = (text: string) => tag("div", { style: "font-size:12px;opacity:.8;margin:2px 0" }, text);

function focusHtml(focus: Focus, turns: Turn[]): Html[] | undefined {
  const attended = turns.find((turn) => turn.attended)?.attended;
  if (!attended) return undefined;
  const track = (name: string, values: number[]): Track => ({ name, values, reach: reachOf(values) });
  const aligned = focus.tokens.length === attended.tokens.length;
  const tracks = [
    track("attention", attended.byToken),
    ...(aligned ? [track("surprisal", focus.surprisal)] : []),
  ];
  const totals = `${formatValue(attended.sum)} in all, ${formatValue(attended.perToken)} for each token`;
  return [
    bandedTokens(attended.tokens, tracks),
    small(
      `Shaded by the next turn's attention at ${focus.hook}: ${totals}.${aligned ? " The band is surprisal." : ""}`,
    ),
    trackTable(
      "head",
      attended.byHead.map((_, head) => String(head)),
      [track("attention", attended.byHead)],
    ),
  ];
}

function proseHtml(text: string): Html {
  const prose = tag("div", { style: "white-space:pre-wrap;overflow-wrap:anywhere", dir: "auto" }, text);
  return text.length > LONG_MESSAGE
    ? tag("details", {}, tag("summary", {}, `${text.slice(0, 120)}…`), prose)
    : prose;
}

function messageHtml(episode: Episode, index: number, tracks: EpisodeTrack[]): Html {
  const { messages, turns, focus, collapses } = episode;
  const turn = turns.find(({ message, tokens }) => message === index && tokens.length);
  const own = turn && tracks.map((track) => ({ ...track, values: track.of(turn) }));
  const body =
    (turn && own?.length && bandedTokens(turn.tokens, own)) ||
    (index === focus?.message && focusHtml(focus, turns)) ||
    proseHtml(textOf(messages[index]));
  const attended = attendedMost(episode, turn);
  const colour = collapses.includes(index) ? RED : index === focus?.message ? BLUE : GREY;
  const style = `border-left:3px solid ${colour};padding:0 0 0 10px;margin:8px 0;text-align:left`;
  return tag(
    "div",
    { style },
    tag("div", { style: "font-size:12px;font-weight:bold" }, headingOf(episode, index)),
    body,
    attended && small(attended),
  );
}

function episodeHtml(episode: Episode, readOut?: string): Html {
  const { title = "Episode", model, messages, turns, collapses, notes } = episode;
  const tracks = tracksOf(episode, readOut);
  const attention = attentionTracks(episode);
  // Attention on the focus alone would repeat one row of the table that has every message.
  const summed = tracks.filter(({ name }) => name !== "attention" || !attention.length);
  const means = summed.map(({ name, of }) => {
    const values = turns.map((turn) => meanOf(of(turn)));
    return { name, values, reach: reachOf(values) };
  });
  const [main, ...bands] = tracks.map(({ name }) => (name === "attention" ? "attention to the focus" : name));
  const under = bands.length ? ` The bands under it are, from the top: ${bands.join(", ")}.` : "";
  const headings = turns.map(
    ({ message }) => `${message}${collapses.includes(message) ? " (collapse)" : ""}`,
  );
  return tag(
    "section",
    {},
    tag("p", {}, tag("b", {}, title), `, read by ${model}`),
    [...notes, collapseIn(episode)].map((note) => note && tag("p", {}, note)),
    main && trackTable("Mean in the turn at message", headings, means),
    attention.length > 0 && [
      trackTable("Attention from the turn at message", headings, attention, (share) => formatPercent(share)),
      small("Each column adds up to 100%. A long message has more tokens to attend to."),
    ],
    main &&
      small(
        `The assistant's text is shaded by ${main}.${under} Orange is above zero and blue below; point at a token, or tap it, for its numbers.`,
      ),
    messages.map((_, index) => messageHtml(episode, index, tracks)),
  );
}

/** An episode as a cell's output. `readOut` shades the text; entropy by default. */
export function episodeCard(episode: Episode, readOut?: string): Output {
  const { title = "Episode", model, messages, turns, notes } = episode;
  const tracks = tracksOf(episode, readOut);
  const lines = messages.flatMap((message, index) => {
    const turn = turns.find((other) => other.message === index);
    const means = tracks.flatMap(({ name, of }) =>
      turn && of(turn)?.length ? `${name} ${formatValue(meanOf(of(turn)))}` : [],
    );
    const attended = attendedMost(episode, turn);
    // A log's text must not drive the terminal.
    return [
      `[${headingOf(episode, index)}] ${textOf(message)}`.replace(/[^\P{Cc}\n\t]/gu, ""),
      means.length ? `    ${means.join(", ")}` : "",
      attended && `    ${attended}`,
    ];
  });
  return card(
    [`${title}, read by ${model}`, ...notes, collapseIn(episode), ...lines],
    episodeHtml(episode, readOut),
  );
}

/** A phone shows no tooltip, so the token that was tapped gives its numbers at the foot of the screen. */
const PAGE_STYLE = new Html(`:root{color-scheme:light dark}
body{font:15px/1.4 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}
span[title]:focus{outline:1px solid}
span[title]:focus::after{content:attr(title);position:fixed;z-index:1;inset:auto 8px 8px auto;padding:6px 10px;
border:1px solid;background:Canvas;font-size:13px;line-height:1.4;direction:ltr}`);

const optionsSchema = z.strictObject({ readOut: z.string().optional() });

/**
 * Writes one or more episodes as a page that needs no other file, and returns its path.
 *
 * @example
 * ```ts
 * import { existsSync } from "node:fs";
 * import { loadModel, replay, writeEpisodes } from "affect-lab";
 *
 * const episode = await replay(await loadModel(), [
 *   { role: "user", content: "Do the tests pass?" },
 *   { role: "assistant", content: "They do." },
 * ]);
 * console.log(existsSync(writeEpisodes(episode, "episode.html"))); // true
 * ```
 */
export function writeEpisodes(
  episodes: Episode | readonly Episode[],
  path: string,
  options?: z.input<typeof optionsSchema>,
): string {
  const { readOut } = parseOptions("writeEpisodes", optionsSchema, options);
  const list = [episodes].flat();
  if (!list.length || !list.every(isEpisode))
    throw new UsageError("writeEpisodes takes episodes, such as replay gives, and then a path");
  checkPagePath(path);
  const head = new Html(`<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`);
  const body = list.map((episode, i) => [i > 0 && new Html("<hr>"), episodeHtml(episode, readOut)]);
  const page = tag(
    "html",
    { lang: "en" },
    tag("head", {}, head, tag("title", {}, "Episodes"), tag("style", {}, PAGE_STYLE)),
    tag("body", {}, body),
  );
  writeFileAtomic(path, `<!doctype html>\n${page.markup}\n`);
  return resolve(path);
}
