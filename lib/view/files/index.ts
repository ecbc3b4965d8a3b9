export { contentsOf } from "./contents";
export { claimsTable, makeSheet, type Sheet } from "./sheet";
export { syncFolder, type Files } from "./sync";
