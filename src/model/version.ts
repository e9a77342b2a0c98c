/** Recorded with every summary and revision. A test keeps it equal to the package's version. */
export const ENGINE_VERSION = '0.1.0';
