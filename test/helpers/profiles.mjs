/** A study whose reference profile is its schema's defaults with these changes, which need no public data set. */
export const withReference = (study, reference = {}) => ({
  ...study,
  profiles: { ...study.profiles, reference },
});
