export { loadModel } from "./model";
