import { answerStart, type TextCodec } from "../../text";

export interface ReplyRules {
  stop: readonly string[];
  /** The most tokens of the answer and of the thinking. */
  maxTokens?: number;
  thinkingTokens?: number;
  /** The prompt has opened a thinking block. */
  thinkingOpen?: boolean;
  /** The first token's space is the one in which the prompt ended, and so no part of the reply. */
  healed?: boolean;
  onText?: (piece: string) => void;
}

/** Collects a reply's tokens as text, ends it at a stop string or a budget, and streams what can no longer change. */
export class ReplyText {
  readonly ids: number[] = [];
  readonly tokens: string[] = [];
  raw = "";
  stopped = false;
  /** Whether the thinking or the answer has used up its tokens. */
  spent = false;
  private streamed = 0;
  private thoughtTokens = 0;
  /** Where the answer starts in `raw`. */
  private answer?: number;
  private readonly decoder: ReturnType<TextCodec["decoder"]>;

  constructor(
    codec: TextCodec,
    private readonly rules: ReplyRules,
  ) {
    this.decoder = codec.decoder();
  }

  /** Adds a token, and says whether the reply ends with it. */
  push(id: number): boolean {
    const { stop, healed, thinkingOpen = false, maxTokens = Infinity, thinkingTokens } = this.rules;
    const decoded = this.decoder.push(id);
    const piece = healed && !this.ids.length ? decoded.replace(/^ /, "") : decoded;
    this.ids.push(id);
    this.tokens.push(piece);
    this.raw += piece;
    if (this.answer === undefined) {
      this.answer = answerStart(this.raw, thinkingOpen);
      if (thinkingTokens) this.thoughtTokens = this.answer === 0 ? 0 : this.ids.length;
    }
    const thinksOn = this.answer === undefined && this.thoughtTokens === thinkingTokens;
    this.spent = thinksOn || this.ids.length - this.thoughtTokens >= maxTokens;
    // Until the first word, the reply may be an answer, which a stop string of white space would end.
    const from = this.answer ?? (thinkingOpen || thinkingTokens || this.raw.trim() ? Infinity : 0);
    const found = stop.map((text) => this.raw.indexOf(text, from)).filter((at) => at >= 0);
    if (found.length) this.cutAt(Math.min(...found));
    this.streamTo(this.stopped ? this.raw.length : this.settled());
    return this.stopped || this.spent;
  }

  end(): void {
    const rest = this.stopped ? "" : this.decoder.flush();
    if (rest) this.tokens[this.tokens.length - 1] += rest;
    this.raw += rest;
    this.streamTo(this.raw.length);
  }

  /** Where the text's end begins to look like the start of a stop string. */
  private settled(): number {
    let at = this.streamed;
    while (at < this.raw.length && !this.rules.stop.some((text) => text.startsWith(this.raw.slice(at)))) at++;
    return at;
  }

  private cutAt(length: number): void {
    let extra = this.raw.length - length;
    this.raw = this.raw.slice(0, length);
    this.stopped = true;
    while (this.tokens.length && this.tokens.at(-1)!.length <= extra) {
      extra -= this.tokens.pop()!.length;
      this.ids.pop();
    }
    if (extra) this.tokens.push(this.tokens.pop()!.slice(0, -extra));
  }

  private streamTo(length: number): void {
    if (length > this.streamed) this.rules.onText?.(this.raw.slice(this.streamed, length));
    this.streamed = Math.max(this.streamed, length);
  }
}
