/** What a report opens with: one sentence and one figure for each study. */
import { figureOfClaim, headline, leadClaim } from "../../experiment/claims/headline";
import { tag, type Html } from "../html";
import { claimLink } from "./claims";
import { plot } from "./evidence";
import { type Compared, studyAnchor, titleOf, type Run } from "./runs";

function sentence(run: Run, isAlone: boolean): Html {
  const { study, label } = run;
  const lead = leadClaim(study.claims);
  const isAnswer = !lead && study.answer;
  const isNamed = isAlone || (!isAnswer && label === study.manifest.model.id);
  return tag(
    "p",
    { class: "answer" },
    !isNamed && tag("b", {}, `${label}: `),
    isAnswer || headline(study),
    lead && [" ", claimLink(run, lead)],
  );
}

export function overview({ runs, lacking }: Compared): Html {
  const [first] = runs;
  const { claims, figures } = first.study;
  const figure = figureOfClaim(leadClaim(claims), figures) ?? figures.at(0);
  return tag(
    "article",
    {},
    tag("h2", {}, tag("a", { href: `#${studyAnchor(first)}` }, titleOf(first))),
    runs.map((run) => sentence(run, runs.length === 1)),
    lacking.length > 0 && tag("p", {}, `Not run in: ${lacking.join(", ")}.`),
    figure &&
      tag(
        "figure",
        {},
        plot(() => first, figure),
        tag("figcaption", {}, figure.title),
      ),
  );
}
