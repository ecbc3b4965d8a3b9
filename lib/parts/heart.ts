export { type Cue, heart, type HeartOptions, type HeartResult, loadCues } from "../studies/heart";
