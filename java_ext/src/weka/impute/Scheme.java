package weka.impute;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import weka.core.Option;
import weka.core.OptionHandler;
import weka.core.SelectedTag;
import weka.core.Utils;

/** A method's name and the values of its options. The work itself is done in Python. */
public abstract class Scheme implements OptionHandler, Serializable {
  private static final long serialVersionUID = 1L;

  /** By flag, so that a saved scheme still loads after options have been added. */
  private final Map<String, List<Object>> byFlag = new HashMap<>();

  /** Its name in Python, and the other names that it answers to. */
  protected abstract String[] names();

  protected abstract Setting[] settings();

  public abstract String globalInfo();

  @Override
  public Enumeration<Option> listOptions() {
    return Collections.enumeration(Arrays.stream(settings()).map(Setting::describe).collect(Collectors.toList()));
  }

  @Override
  public void setOptions(String[] words) throws Exception {
    Map<Setting, List<Object>> given = new HashMap<>();
    for (int i = 0; i < words.length; i++) {
      if (words[i].isEmpty()) {
        continue;
      }
      Setting setting = find(words[i]);
      List<Object> values = given.computeIfAbsent(setting, any -> new ArrayList<>());
      if (!values.isEmpty() && !setting.repeatable) {
        throw new ImputeException(setting.flag + " is given twice: give it once");
      }
      if (!setting.isSwitch() && ++i == words.length) {
        throw new ImputeException(setting.flag + " needs a value");
      }
      values.add(setting.isSwitch() ? "" : setting.parse(words[i]));
    }
    byFlag.clear();
    given.forEach((setting, values) -> put(setting, values.toArray()));
    Arrays.fill(words, ""); // WEKA's way of saying that they were understood
  }

  @Override
  public String[] getOptions() {
    List<String> words = new ArrayList<>();
    for (Setting setting : settings()) {
      for (Object value : values(setting)) {
        words.add(setting.flag);
        if (!setting.isSwitch()) {
          words.add(value instanceof String ? (String) value : Specs.write(value));
        }
      }
    }
    return words.toArray(new String[0]);
  }

  /** An empty list has no words, so it would silently become the default one. */
  void checkLists() throws ImputeException {
    for (Setting setting : settings()) {
      if (values(setting).isEmpty() && setting.defaults.length > 0) {
        throw new ImputeException("The list for " + setting.flag + " is empty: add at least one entry.");
      }
      for (Object value : values(setting)) {
        if (value instanceof Scheme) {
          ((Scheme) value).checkLists();
        }
      }
    }
  }

  private Setting find(String flag) throws ImputeException {
    for (Setting setting : settings()) {
      if (setting.flag.equals(flag)) {
        return setting;
      }
    }
    String known = Arrays.stream(settings()).map(setting -> setting.flag).collect(Collectors.joining(" "));
    String takes = known.isEmpty() ? "none" : known;
    throw new ImputeException(getClass().getSimpleName() + " has no option '" + flag + "': it takes " + takes);
  }

  // What the generated getters and setters are made of.

  protected final synchronized List<Object> values(Setting setting) {
    return byFlag.computeIfAbsent(setting.flag, flag -> setting.defaultValues());
  }

  /** For an editor, which needs an object also where a command line has left a learner as text. */
  protected final synchronized List<Object> objects(Setting setting) {
    values(setting).replaceAll(value -> value instanceof String ? setting.parseKnown((String) value) : value);
    return values(setting);
  }

  protected final synchronized void put(Setting setting, Object... values) {
    byFlag.put(setting.flag, Arrays.stream(values).filter(v -> !setting.meansUnset(v)).collect(Collectors.toList()));
  }

  protected final String word(Setting setting) {
    return values(setting).isEmpty() ? setting.unset() : (String) values(setting).get(0);
  }

  protected final void toggle(Setting setting, boolean given) {
    put(setting, given ? new Object[] {""} : new Object[0]);
  }

  protected final SelectedTag choice(Setting setting) {
    return new SelectedTag(word(setting), setting.tags);
  }

  protected final void putChoice(Setting setting, SelectedTag choice) {
    put(setting, choice.getSelectedTag().getReadable());
  }

  /** WEKA has no editor for an array of strings. */
  protected final String wordList(Setting setting) {
    return values(setting).stream().map(word -> Specs.quote((String) word)).collect(Collectors.joining(" "));
  }

  protected final void putWordList(Setting setting, String list) {
    try {
      put(setting, (Object[]) Utils.splitOptions(list));
    } catch (Exception unclosedQuote) {
      put(setting, list); // the editor passes on every keystroke
    }
  }

  protected final String commaList(Setting setting) {
    return values(setting).stream().map(String::valueOf).collect(Collectors.joining(","));
  }

  protected final void putCommaList(Setting setting, String list) {
    put(setting, Arrays.stream(list.split("[,\\s]+")).filter(word -> !word.isEmpty()).toArray());
  }
}
