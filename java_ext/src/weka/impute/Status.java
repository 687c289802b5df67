package weka.impute;

import java.awt.Component;
import java.awt.Container;
import java.awt.EventQueue;
import java.awt.Window;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.swing.JButton;
import javax.swing.JLabel;
import weka.gui.LogPanel;

/**
 * What a filter tells the user during one call. WEKA gives a filter no way to reach the status line and the
 * log, so they are looked for in the windows that are at work: those whose Stop button is enabled.
 */
final class Status implements AutoCloseable {
  private final String prefix;
  private final boolean debug;
  private boolean showedProgress;
  /** What the status lines said before. Only Swing's thread uses it. */
  private final Map<JLabel, String> before = new HashMap<>();

  Status(String filter, boolean debug) {
    this.prefix = filter + ": ";
    this.debug = debug;
  }

  void progress(String text) {
    showedProgress = true;
    inBusyWindows(panel -> within(panel, JLabel.class).limit(1).forEach(line -> {
      if (!line.getText().startsWith(prefix)) {
        before.put(line, line.getText());
      }
      panel.statusMessage(prefix + text);
    }));
  }

  void log(String text) {
    inBusyWindows(panel -> panel.logMessage(prefix + text));
    debug(text);
  }

  void warn(String text) {
    inBusyWindows(panel -> panel.logMessage(prefix + "warning: " + text));
    System.err.println(prefix + "warning: " + text);
  }

  void debug(String text) {
    if (debug) {
      System.err.println(prefix + text);
    }
  }

  @Override
  public void close() {
    if (showedProgress && hasWindows()) {
      EventQueue.invokeLater(() -> before.forEach((line, text) -> {
        if (line.getText().startsWith(prefix)) {
          line.setText(text);
        }
      }));
    }
  }

  private static void inBusyWindows(Consumer<LogPanel> action) {
    if (!hasWindows()) {
      return;
    }
    // Chosen now: by the time Swing's thread gets to it, the work may be over.
    LogPanel[] panels = Arrays.stream(Window.getWindows())
        .filter(window -> within(window, JButton.class).anyMatch(b -> b.isEnabled() && "Stop".equals(b.getText())))
        .flatMap(window -> within(window, LogPanel.class))
        .toArray(LogPanel[]::new);
    EventQueue.invokeLater(() -> Arrays.stream(panels).forEach(action));
  }

  /** Without touching AWT, which a command line must not start. */
  private static boolean hasWindows() {
    return Thread.getAllStackTraces().keySet().stream().anyMatch(t -> t.getName().startsWith("AWT-EventQueue"));
  }

  private static <T> Stream<T> within(Component component, Class<T> type) {
    if (type.isInstance(component)) {
      return Stream.of(type.cast(component));
    }
    Component[] children = component instanceof Container ? ((Container) component).getComponents() : new Component[0];
    return Arrays.stream(children).flatMap(child -> within(child, type));
  }
}
