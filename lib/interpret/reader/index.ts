export { loadVadReader, type VadReader, type VadReaderInfo, type VadScores } from "./reader";
