// The package has no types of its own.
declare module "saxen" {
  type Decode = (text: string) => string;

  export class Parser {
    on(
      event: "openTag",
      listener: (name: string, attributes: () => Record<string, string>, decode: Decode) => void,
    ): this;
    on(event: "text" | "closeTag", listener: (value: string, decode: Decode) => void): this;
    parse(xml: string): void;
  }
}
