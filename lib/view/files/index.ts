export { contentsOf } from "./contents";
export { claimsTable, makeSheet, type Sheet } from "./sheet";
export { addSheets, syncFolder, type Files } from "./sync";
