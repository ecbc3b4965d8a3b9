export { compareRuns, referenceResults } from "../studies/results";
export { barFigure, scatterFigure, treeFigure } from "../view/figure";
export { measuredOn } from "../view/format";
