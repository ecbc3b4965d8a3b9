import { beforeRunning } from "./filter";
import { armsOf, compares, trialsOf } from "./claims/terms";
import type { Request } from "./resume";
import { faultOfSteering, steeringIn, together } from "./steering";
import type { Cell, Steering } from "./types";

/**
 * Tells a study that steers without a random control, as soon as each of a claim's conditions has made a call.
 * The first trials of all conditions start together, so that is before the model has answered any.
 */
export class ControlWatch {
  private readonly seen = new Map<Cell, Steering | undefined>();
  private untold: { subject: string; cells: Cell[] }[];
  private isDue = false;

  constructor(
    { study, plan, claims }: Pick<Request, "study" | "plan" | "claims">,
    private readonly warn: (message: string) => void = () => {},
  ) {
    const judged = claims.filter(({ ownControl }) => !ownControl);
    const subjects = claims.length
      ? judged.map(
          (claim) => [`The claim ${claim.id}`, compares(claim) ? armsOf(claim) : trialsOf(claim)] as const,
        )
      : [[`A claim of ${study.name}`, [{}]] as const];
    this.untold = subjects.map(([subject, arms]) => ({
      subject,
      cells: [...new Set(plan.select(beforeRunning(arms)).map(({ cell }) => cell))],
    }));
  }

  saw(cell: Cell, steering: Steering | undefined): void {
    const before = this.seen.get(cell);
    const now = together(before, steering);
    if (this.seen.has(cell) && JSON.stringify(now) === JSON.stringify(before)) return;
    this.seen.set(cell, now);
    if (!this.isDue) setImmediate(() => this.tell());
    this.isDue = true;
  }

  tell(): void {
    this.isDue = false;
    this.untold = this.untold.filter(({ subject, cells }) => {
      if (!cells.every((cell) => this.seen.has(cell))) return true;
      const fault = faultOfSteering(steeringIn(cells.map((cell) => ({ steering: this.seen.get(cell) }))));
      if (fault) this.warn(`${subject} cannot be supported. ${fault}`);
      return !fault;
    });
  }
}
