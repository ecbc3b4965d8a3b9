/** A sequence's recurrent state, by the name of the graph's input. Its arrays are never written to. */
export type RecurrentState = Map<string, Float32Array>;

/**
 * Recurrent states at the ends of shared pages. Pages alone cannot restart a recurrent model, so it reuses
 * a prefix only as far as the last snapshot. The longest unused snapshot makes room for a new one.
 *
 * Snapshots are taken near the end of each prompt and reply, and where prompts part, so the first prompt to
 * leave a shared beginning computes up to 256 tokens again. On a GPU, states pass through main memory at
 * every step.
 */
export class Snapshots {
  private readonly states = new Map<number, RecurrentState>();

  constructor(private readonly capacity: number) {}

  /** The state after the page of this name, if it is kept. */
  find(name: number): RecurrentState | undefined {
    const state = this.states.get(name);
    if (state && this.states.delete(name)) this.states.set(name, state);
    return state;
  }

  /** Keeps a copy, since a view would hold on to its whole batch. */
  add(name: number, state: RecurrentState): void {
    if (this.find(name)) return;
    if (this.states.size >= this.capacity) this.drop(this.states.keys().next().value!);
    this.states.set(name, new Map([...state].map(([input, values]) => [input, values.slice()])));
  }

  drop(name: number): void {
    this.states.delete(name);
  }

  clear(): void {
    this.states.clear();
  }
}
