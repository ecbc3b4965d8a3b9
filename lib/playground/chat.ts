/** Two conversations with the same messages, one of them steered. The last replies follow the settings. */
import { messageOf } from "../formats/errors";
import type { GenerateOptions, Message, Model, Prompt, Reply } from "../model/types";
import { additionsOf, checkName, type Controls } from "./controls";
import type { Settings } from "./options";

export const SIDES = ["unsteered", "steered"] as const;
export type Side = (typeof SIDES)[number];

/** A reply, as far as it has come. */
export interface Answer {
  text: string;
  state: "writing" | "stopped" | "failed" | "done";
  reply?: Reply;
  error?: string;
}

export interface Turn extends Record<Side, Answer> {
  message: string;
  /** The sliders that were not at 0. */
  levels: Settings["levels"];
}

const DEFAULTS: Settings = { levels: {}, shade: "entropy", temperature: 0, seed: 0, maxTokens: 80 };

/** The settings of `generate` that both sides share. */
export const samplingOf = ({ maxTokens, temperature, seed }: Settings): GenerateOptions => ({
  maxTokens,
  temperature,
  seed,
  generationConfig: false,
});

export class Chat {
  turns: Turn[] = [];
  settings = DEFAULTS;
  /** Called at each change, down to each piece of a reply. */
  onChange = (): void => {};
  private readonly writing: Partial<Record<Side, AbortController>> = {};

  constructor(
    readonly model: Model,
    readonly controls: Controls,
    private readonly plain: boolean,
  ) {}

  get isBusy(): boolean {
    return SIDES.some((side) => this.turns.at(-1)?.[side].state === "writing");
  }

  /** Tries every slider and shading, so that one of the wrong model or width is refused at once. */
  async check(signal?: AbortSignal): Promise<void> {
    const { sliders, shadings } = this.controls;
    await this.model.generate(this.plain ? { text: "Hello" } : "Hello", {
      maxTokens: 1,
      steer: sliders.flatMap((slider) => (slider.fault ? [] : additionsOf(slider, 1))),
      read: shadings.map(({ readOut }) => readOut),
      signal,
    });
  }

  /** What a side's last reply answers. */
  promptOf(side: Side): Prompt {
    const messages = this.turns
      .flatMap((turn): Message[] => [
        { role: "user", content: turn.message },
        { role: "assistant", content: (!this.plain && turn[side].reply?.text) || turn[side].text },
      ])
      .slice(0, -1);
    if (this.plain) return { text: messages.map(({ content }) => content).join("") };
    return messages.length === 1 ? messages[0].content : messages;
  }

  async say(message: string): Promise<void> {
    this.stop();
    // A message that could not be answered, as one too long, would fail every later one.
    this.turns = this.turns.filter((turn) => SIDES.every((side) => turn[side].state !== "failed"));
    const unwritten: Answer = { text: "", state: "writing" };
    this.turns.push({ message, levels: this.settings.levels, unsteered: unwritten, steered: unwritten });
    await Promise.all(SIDES.map((side) => this.write(side)));
  }

  /** Writes anew the last replies that the change bears on. */
  set(changes: Partial<Settings>): void {
    const { sliders, shadings } = this.controls;
    const before = this.settings;
    const given = Object.entries(changes).filter(([, value]) => value !== undefined);
    const next: Settings = { ...before, ...Object.fromEntries(given) };
    checkName("shading", next.shade, shadings);
    const asked = new Map(Object.entries({ ...before.levels, ...changes.levels }));
    for (const name of asked.keys()) checkName("slider", name, sliders);
    const turned = sliders.filter((slider) => additionsOf(slider, asked.get(slider.name) ?? 0).length);
    next.levels = Object.fromEntries(turned.map(({ name }) => [name, asked.get(name)!]));
    this.settings = next;

    const differs = (part: (settings: Settings) => object) =>
      JSON.stringify(part(before)) !== JSON.stringify(part(next));
    if (this.turns.length && differs(samplingOf)) for (const side of SIDES) void this.write(side);
    else if (this.turns.length && differs(({ levels }) => levels)) void this.write("steered");
    this.onChange();
  }

  stop(): void {
    for (const side of SIDES) {
      this.writing[side]?.abort();
      const answer = this.turns.at(-1)?.[side];
      if (answer?.state === "writing") answer.state = "stopped";
    }
    this.onChange();
  }

  clear(): void {
    this.stop();
    this.turns = [];
    this.onChange();
  }

  private async write(side: Side): Promise<void> {
    this.writing[side]?.abort();
    const { signal } = (this.writing[side] = new AbortController());
    const [turn, { levels }, { sliders, shadings }] = [this.turns.at(-1)!, this.settings, this.controls];
    const answer: Answer = (turn[side] = { text: "", state: "writing" });
    turn.levels = levels;
    const turned = sliders.filter(({ name }) => side === "steered" && Object.hasOwn(levels, name));
    this.onChange();
    try {
      const reply = await this.model.generate(this.promptOf(side), {
        ...samplingOf(this.settings),
        steer: turned.flatMap((slider) => additionsOf(slider, levels[slider.name])),
        // All of them, so that another shading needs no new reply.
        read: shadings.map(({ readOut }) => readOut),
        onText: (piece) => {
          answer.text += piece;
          this.onChange();
        },
        signal,
      });
      Object.assign(answer, { state: "done", text: reply.raw, reply });
    } catch (error) {
      if (!signal.aborted) Object.assign(answer, { state: "failed", error: messageOf(error) });
    }
    this.onChange();
  }
}
