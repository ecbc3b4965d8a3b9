export { exportControlVector, importControlVector } from "../interpret/dials";
export { importSae, saveActivations } from "../interpret/sae";
