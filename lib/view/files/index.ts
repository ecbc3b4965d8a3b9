export { contentsOf } from "./contents";
export { galleryFiles } from "./gallery";
export { claimsTable, type Look, makeSheet, type Sheet } from "./sheet";
export { addSheets, formatsIn, syncFolder, type Files } from "./sync";
