package weka.impute;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import weka.core.Option;
import weka.core.Tag;

/** One declared option. Its values are words of a command line, or the WEKA objects that these name. */
public final class Setting {
  private static final String UNSET = "automatic";

  final String flag;
  final boolean repeatable;
  final String[] defaults;
  final Tag[] tags;
  private final Class<?> type;
  private final String help;
  private final String synopsis;
  private final List<String> choices;

  public Setting(String flag, Class<?> type, boolean repeatable, String help, String synopsis,
      String[] defaults, String[] choices) {
    this.flag = flag;
    this.type = type;
    this.repeatable = repeatable;
    this.help = help;
    this.synopsis = synopsis;
    this.defaults = defaults;
    this.choices = Arrays.asList(choices);
    List<String> shown = new ArrayList<>(this.choices);
    if (defaults.length == 0) {
      shown.add(0, UNSET);
    }
    tags = new Tag[shown.size()];
    Arrays.setAll(tags, i -> new Tag(i, shown.get(i)));
  }

  /** Whether the flag stands alone, without a value. */
  boolean isSwitch() {
    return type == Boolean.class;
  }

  /** What a field shows when the option has no value. A number's cannot be empty, so it is -1, as in WEKA. */
  String unset() {
    return !choices.isEmpty() ? UNSET : isNumber() ? "-1" : "";
  }

  boolean meansUnset(Object value) {
    if (repeatable || defaults.length > 0 || isSwitch()) {
      return false;
    }
    return isNumber() ? Double.parseDouble((String) value) == -1 : unset().equals(value);
  }

  /** Checks only what a typed field needs. Ranges are checked where they are declared, in Python. */
  Object parse(String word) throws Exception {
    if (isNumber()) {
      return checkedNumber(word);
    }
    if (type != String.class) {
      try {
        return Specs.read(type, word);
      } catch (NoClassDefFoundError e) {
        // From Java 17 on, WEKA cannot load its matrix library without --add-opens. The worker can.
        return word;
      }
    }
    String lower = word.toLowerCase(Locale.ROOT);
    if (!choices.isEmpty() && !choices.contains(lower) && !meansUnset(lower)) {
      throw new ImputeException(flag + " must be one of " + String.join(", ", choices) + ", not '" + word + "'");
    }
    return choices.isEmpty() ? word : lower;
  }

  private boolean isNumber() {
    return Number.class.isAssignableFrom(type);
  }

  private String checkedNumber(String word) throws ImputeException {
    try {
      if (type == Double.class) {
        Double.parseDouble(word);
        return word;
      }
      return String.valueOf(type == Long.class ? Long.parseLong(word) : Integer.parseInt(word));
    } catch (NumberFormatException e) {
      String kind = type == Double.class ? "a number" : "a whole number";
      throw new ImputeException(flag + " must be " + kind + ", not '" + word + "'");
    }
  }

  List<Object> defaultValues() {
    return Arrays.stream(defaults).map(this::parseKnown).collect(Collectors.toList());
  }

  /** For a word that is a default, or was accepted before. */
  Object parseKnown(String word) {
    try {
      return parse(word);
    } catch (Exception e) {
      throw new IllegalStateException("This WEKA cannot make the value of " + flag + ": " + word, e);
    }
  }

  Option describe() {
    String shown = String.join(", ", defaults);
    String text = "\t" + help + (shown.isEmpty() ? "" : "\n\t(default: " + shown + ")");
    return new Option(text, flag.substring(1), isSwitch() ? 0 : 1, synopsis);
  }
}
