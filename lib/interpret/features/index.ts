export { type DashboardOptions, featureDashboard } from "./dashboard";
export { type LatentRanking, rankLatents, type RankOptions } from "./rank-latents";
export type { Dashboard, Feature } from "./types";
