/** The library's check of a compiler's whole table of atomics. */

import { findingPictures } from "../../viz/node/files.js";
import { indexWriter, qualificationIndex } from "../../viz/node/reports.js";
import { conductQualification, type QualifyOptions } from "../explorer/qualify/node/qualification.js";
import type { QualifyReport } from "../explorer/qualify/report.js";

/** Checks every cell of the matrix in every configuration, and then random programs, as `fenceline qualify` does. */
export const qualify = (options: QualifyOptions): Promise<QualifyReport> =>
  conductQualification(options, {
    ofFinding: findingPictures,
    onState: indexWriter(options.out, qualificationIndex, ({ sightings }) => sightings.length),
  });
