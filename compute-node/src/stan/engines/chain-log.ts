export { programError } from "./host-events.ts";
