package weka.impute;

import java.util.TimeZone;
import weka.core.Attribute;

/**
 * WEKA reads a date without a zone in the local one, and Python reads it in UTC. Dates cross the pipe as they
 * are written, so that a fill is the same in every time zone.
 */
final class Dates {
  private Dates() {}

  static boolean isLocal(Attribute attribute) {
    return attribute.isDate() && !attribute.getDateFormat().replaceAll("'[^']*'", "").matches(".*[zZX].*");
  }

  static double toPython(double instant, TimeZone zone) {
    return instant + zone.getOffset((long) instant);
  }

  static double fromPython(double written, TimeZone zone) {
    double near = written - zone.getOffset((long) written);
    return written - zone.getOffset((long) near);
  }
}
