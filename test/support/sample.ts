/** Every so many of a slow table's cases, so that the tests stay short. With FENCELINE_ALL_CASES set, all of them. */
export const every = (stride, cases) =>
  process.env.FENCELINE_ALL_CASES ? cases : cases.filter((_, i) => i % stride === 0);
