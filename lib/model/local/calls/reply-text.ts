import type { TextCodec } from "../../text";

/** Collects a reply's tokens as text, ends it at a stop string, and streams what can no longer change. */
export class ReplyText {
  readonly ids: number[] = [];
  readonly tokens: string[] = [];
  raw = "";
  stopped = false;
  private streamed = 0;
  private readonly decoder: ReturnType<TextCodec["decoder"]>;

  constructor(
    codec: TextCodec,
    private readonly stops: readonly string[],
    private readonly onText?: (piece: string) => void,
  ) {
    this.decoder = codec.decoder();
  }

  /** Adds a token, and says whether the reply has reached a stop string. */
  push(id: number): boolean {
    const piece = this.decoder.push(id);
    this.ids.push(id);
    this.tokens.push(piece);
    this.raw += piece;
    const stop = Math.min(
      ...this.stops.map((text) => this.raw.indexOf(text, this.streamed)).filter((at) => at >= 0),
    );
    if (stop !== Infinity) this.cutAt(stop);
    this.streamTo(this.stopped ? this.raw.length : this.settled());
    return this.stopped;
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
    while (at < this.raw.length && !this.stops.some((text) => text.startsWith(this.raw.slice(at)))) at++;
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
    if (length > this.streamed) this.onText?.(this.raw.slice(this.streamed, length));
    this.streamed = length;
  }
}
