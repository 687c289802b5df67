package checks;

import static checks.Gui.choose;
import static checks.Gui.edit;
import static checks.Gui.field;
import static checks.Gui.find;
import static checks.Gui.onSwing;
import static checks.Gui.photograph;
import static checks.Gui.press;
import static checks.Gui.type;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.awt.Component;
import java.awt.Window;
import java.lang.reflect.Field;
import java.util.Arrays;
import javax.swing.JDialog;
import javax.swing.JLabel;
import javax.swing.JOptionPane;
import javax.swing.JTextArea;
import javax.swing.SwingUtilities;
import org.junit.Before;
import org.junit.BeforeClass;
import org.junit.Test;
import weka.core.converters.ArffLoader;
import weka.gui.LogPanel;
import weka.gui.PropertyPanel;
import weka.gui.PropertySheetPanel;
import weka.gui.explorer.Explorer;
import weka.gui.explorer.PreprocessPanel;

/** The real Explorer, on a display. */
public class ExplorerCheck {
  private static PreprocessPanel preprocess;
  private static LogPanel log;
  private static PropertyPanel filterLine;

  @BeforeClass
  public static void open() throws Exception {
    Explorer.main(new String[0]);
    preprocess = find(null, PreprocessPanel.class, any -> true);
    log = find(null, LogPanel.class, any -> true);
    filterLine = find(preprocess, PropertyPanel.class, any -> true);
  }

  @Before
  public void openLaborAndChooseTheFilter() throws Exception {
    ArffLoader loader = new ArffLoader();
    loader.setFile(Support.sample("labor"));
    awaitIdle();
    preprocess.setInstancesFromFile(loader);
    awaitIdle();
    assertEquals(326, Support.gaps(preprocess.getInstances()));
    choose(filterLine, "AllFilter");
    choose(filterLine, "ImputeMissingValues");
  }

  @Test
  public void irssiIsEditedAndAppliedAndNoValueIsMissing() throws Exception {
    PropertySheetPanel filter = edit(filterLine, "algorithm");
    choose(field(filter, "algorithm"), "IRSSI");
    PropertySheetPanel irssi = edit(field(filter, "algorithm"), "epochs");
    type(field(irssi, "epochs"), "1");
    type(field(irssi, "rounds"), "2");
    choose(field(irssi, "nominalClassifier"), "J48");
    assertTrue(find(irssi, JLabel.class, l -> "epochs".equals(l.getText())).getToolTipText().contains("passes"));
    onSwing(() -> {
      windowOf(filter).setLocation(10, 180);
      windowOf(irssi).setLocation(620, 10);
      return null;
    });
    photograph("editors");
    press(windowOf(irssi), "OK");
    press(windowOf(filter), "OK");
    press(preprocess, "Apply");

    Support.await("the fills", () -> onSwing(() -> Support.gaps(preprocess.getInstances()) == 0));
    String applied = preprocess.getInstances().relationName();
    for (String option : new String[] {"-num-epochs 1", "-rounds 2", "-nominal-classifier weka.classifiers.trees.J48"}) {
      assertTrue(applied, applied.contains(option));
    }
    press(log, "Log");
    JTextArea text = find(null, JTextArea.class, area -> area.getText().contains("irssi filled 326 missing values"));
    photograph("log");
    windowOf(text).setVisible(false);
  }

  @Test
  public void progressShowsInTheStatusLineAndStopEndsTheWork() throws Exception {
    PropertySheetPanel filter = edit(filterLine, "algorithm");
    choose(field(filter, "algorithm"), "IRSSI");
    PropertySheetPanel irssi = edit(field(filter, "algorithm"), "epochs");
    type(field(irssi, "epochs"), "100000");
    type(field(irssi, "epsilon"), "0");
    press(windowOf(irssi), "OK");
    press(windowOf(filter), "OK");
    press(preprocess, "Apply");

    find(log, JLabel.class, line -> line.getText().matches("ImputeMissingValues: .*\\d+ of \\d+ done.*"));
    photograph("progress");
    press(preprocess, "Stop");
    Support.await("the worker's end", () -> Support.workers().isEmpty());
    awaitIdle();
    photograph("stopped");
    assertTrue(Arrays.stream(Window.getWindows()).noneMatch(w -> w.isShowing() && w instanceof JDialog));
    assertEquals(326, Support.gaps(preprocess.getInstances()));
  }

  @Test
  public void withoutPythonADialogSaysWhatToDo() throws Exception {
    PropertySheetPanel filter = edit(filterLine, "python");
    type(field(filter, "python"), "/no/such/python");
    press(windowOf(filter), "OK");
    press(preprocess, "Apply");

    JOptionPane dialog = find(null, JOptionPane.class, any -> true);
    photograph("no-python");
    String message = dialog.getMessage().toString();
    assertTrue(message, message.contains("/no/such/python") && message.contains("weka-impute explorer install"));
    awaitBlockedByDialog();
    press(dialog, "OK");
    awaitIdle();
  }

  /** WEKA opens the dialog from its task's thread, which misses a click made before it has begun to wait. */
  private static void awaitBlockedByDialog() throws Exception {
    Support.await("the task to wait", () -> Thread.getAllStackTraces().entrySet().stream().anyMatch(thread ->
        thread.getKey().getState() == Thread.State.WAITING && Arrays.stream(thread.getValue())
            .anyMatch(frame -> frame.getClassName().equals("java.awt.WaitDispatchSupport"))));
    onSwing(() -> null);
  }

  /** Nothing on the screen shows exactly when the panel takes a new task. */
  private static void awaitIdle() throws Exception {
    Field task = PreprocessPanel.class.getDeclaredField("m_IOThread");
    task.setAccessible(true);
    Support.await("the end of the task", () -> onSwing(() -> task.get(preprocess) == null));
  }

  private static Window windowOf(Component component) {
    return SwingUtilities.getWindowAncestor(component);
  }
}
