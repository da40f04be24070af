/** The features of `+lse+nofp`, as `--mattr` has them. */
export const signedExtensions = (text: string): string[] =>
  text
    .split("+")
    .slice(1)
    .map((name) => (name.startsWith("no") ? `-${name.slice(2)}` : `+${name}`));
