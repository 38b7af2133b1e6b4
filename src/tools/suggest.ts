export { didYouMean } from "../protocol/suggest.ts";
