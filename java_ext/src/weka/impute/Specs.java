package weka.impute;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weka.core.OptionHandler;
import weka.core.Utils;

/** Methods, learners and searches to and from one line of text: a name and then options. */
final class Specs {
  private Specs() {}

  static <T> T read(Class<T> type, String spec) throws Exception {
    String[] words = Utils.splitOptions(spec);
    String name = words.length == 0 ? "" : words[0];
    String[] options = Arrays.copyOfRange(words, Math.min(1, words.length), words.length);
    if (!Scheme.class.isAssignableFrom(type)) {
      // As in the worker, a bare name is the object as it is constructed.
      return type.cast(Utils.forName(type, name, options.length == 0 ? null : options));
    }
    Scheme scheme = find(type, name);
    scheme.setOptions(options);
    return type.cast(scheme);
  }

  /** With a method's name in Python, which is short and which the worker reads too. */
  static String write(Object object) {
    if (object instanceof Scheme) {
      return join(((Scheme) object).names()[0], ((Scheme) object).getOptions());
    }
    String[] options = object instanceof OptionHandler ? ((OptionHandler) object).getOptions() : new String[0];
    return join(object.getClass().getName(), changed(object, options));
  }

  static List<String> names(Class<?> family) {
    return members(family).map(scheme -> scheme.names()[0]).collect(Collectors.toList());
  }

  /** By its name in Python, or by its class here or in the original packages, short or in full. */
  private static Scheme find(Class<?> family, String name) throws ImputeException {
    String last = name.substring(name.lastIndexOf('.') + 1);
    return members(family)
        .filter(scheme -> Arrays.stream(scheme.names()).anyMatch(last::equalsIgnoreCase))
        .findFirst()
        .orElseThrow(() -> new ImputeException(
            "There is no method '" + name + "': choose one of " + String.join(", ", names(family))));
  }

  private static Stream<Scheme> members(Class<?> family) {
    return Arrays.stream(Catalog.all()).filter(family::isInstance);
  }

  /**
   * Without the options that only restate defaults. The native engine knows a learner in that form, and the
   * worker's WEKA may be of another version than this one.
   */
  private static String[] changed(Object object, String[] options) {
    List<String> kept = Arrays.stream(options).filter(word -> !word.isEmpty()).collect(Collectors.toList());
    for (int start = 0, end; start < kept.size(); start = end) {
      end = endOfOption(kept, start);
      List<String> fewer = new ArrayList<>(kept);
      fewer.subList(start, end).clear();
      if (gives(object.getClass(), fewer, options)) {
        kept = fewer;
        end = start;
      }
    }
    return kept.toArray(new String[0]);
  }

  private static int endOfOption(List<String> words, int start) {
    if (words.get(start).equals("--")) {
      return words.size();
    }
    boolean hasValue = start + 1 < words.size() && !words.get(start + 1).matches("--|-[A-Za-z]\\S*");
    return start + (hasValue ? 2 : 1);
  }

  private static boolean gives(Class<?> type, List<String> words, String[] wanted) {
    try {
      OptionHandler made = (OptionHandler) type.getDeclaredConstructor().newInstance();
      if (!words.isEmpty()) {
        made.setOptions(words.toArray(new String[0]));
      }
      return Arrays.equals(made.getOptions(), wanted);
    } catch (Exception e) {
      return false;
    }
  }

  /** WEKA's joinOptions would drop an empty value. */
  static String quote(String word) {
    return word.matches("[\\w.,=+-]+") ? word : '"' + Utils.backQuoteChars(word) + '"';
  }

  private static String join(String name, String[] options) {
    return name + Arrays.stream(options).map(word -> " " + quote(word)).collect(Collectors.joining());
  }
}
