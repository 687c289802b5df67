package checks;

import java.awt.Component;
import java.awt.Container;
import java.awt.EventQueue;
import java.awt.Rectangle;
import java.awt.Robot;
import java.awt.Toolkit;
import java.awt.Window;
import java.awt.event.FocusEvent;
import java.awt.event.MouseEvent;
import java.io.File;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import javax.swing.JButton;
import javax.swing.JLabel;
import javax.swing.JTextField;
import javax.swing.JTree;
import javax.swing.MenuSelectionManager;
import javax.swing.SwingUtilities;
import javax.swing.tree.DefaultMutableTreeNode;
import javax.swing.tree.TreePath;
import weka.gui.PropertyPanel;
import weka.gui.PropertySheetPanel;

/** Works the windows of a running WEKA, by what a user sees in them. */
final class Gui {
  private Gui() {}

  static <T> T onSwing(Callable<T> work) throws Exception {
    FutureTask<T> task = new FutureTask<>(work);
    EventQueue.invokeLater(task);
    return task.get();
  }

  static <T> Stream<T> within(Component root, Class<T> type) {
    Stream<T> own = type.isInstance(root) ? Stream.of(type.cast(root)) : Stream.empty();
    Component[] children = root instanceof Container ? ((Container) root).getComponents() : new Component[0];
    return Stream.concat(own, Arrays.stream(children).flatMap(child -> within(child, type)));
  }

  /** Waits until such a component shows, in the given one or else in any window. */
  static <T extends Component> T find(Component root, Class<T> type, Predicate<T> wanted) throws Exception {
    Optional<?>[] found = new Optional<?>[1];
    Support.await("a " + type.getSimpleName(), () -> onSwing(() -> {
      Stream<Component> roots = root == null ? Arrays.stream(Window.getWindows()) : Stream.of(root);
      found[0] = roots.flatMap(r -> within(r, type)).filter(Component::isShowing).filter(wanted).findFirst();
      return found[0].isPresent();
    }));
    return type.cast(found[0].get());
  }

  static void press(Component root, String text) throws Exception {
    JButton button = find(root, JButton.class, b -> text.equals(b.getText()) && b.isEnabled());
    EventQueue.invokeLater(() -> button.doClick(0));
  }

  /** Presses Choose, and picks a class from the tree. */
  static void choose(Component chooser, String name) throws Exception {
    press(chooser, "Choose");
    JTree tree = find(null, JTree.class, any -> true);
    onSwing(() -> {
      List<?> nodes = Collections.list(((DefaultMutableTreeNode) tree.getModel().getRoot()).depthFirstEnumeration());
      DefaultMutableTreeNode node = (DefaultMutableTreeNode) nodes.stream()
          .filter(n -> name.equals(((DefaultMutableTreeNode) n).getUserObject())).findFirst()
          .orElseThrow(() -> new AssertionError("the chooser lacks " + name));
      tree.setSelectionPath(new TreePath(node.getPath()));
      MenuSelectionManager.defaultManager().clearSelectedPath(); // closes the tree
      return null;
    });
  }

  static void click(Component component) {
    EventQueue.invokeLater(() -> {
      Component hit = SwingUtilities.getDeepestComponentAt(component, component.getWidth() - 20, 10);
      hit.dispatchEvent(new MouseEvent(hit, MouseEvent.MOUSE_CLICKED, 0, 0, 5, 5, 1, false, MouseEvent.BUTTON1));
    });
  }

  /** Clicks on an object's line, and gives the editor that opens, which has a field of this name. */
  static PropertySheetPanel edit(Component line, String field) throws Exception {
    click(find(line, PropertyPanel.class, any -> true));
    return find(null, PropertySheetPanel.class, sheet -> within(sheet, JLabel.class).anyMatch(named(field)));
  }

  /** What stands beside a label. */
  static Component field(PropertySheetPanel sheet, String name) throws Exception {
    JLabel label = find(sheet, JLabel.class, named(name));
    return label.getParent().getComponent(label.getParent().getComponentZOrder(label) + 1);
  }

  static void type(Component field, String text) throws Exception {
    JTextField input = find(field, JTextField.class, any -> true);
    onSwing(() -> {
      input.setText(text);
      Arrays.stream(input.getFocusListeners()).forEach(l -> l.focusLost(new FocusEvent(input, FocusEvent.FOCUS_LOST)));
      return null;
    });
  }

  /** Saves the screen, if `-Dscreenshots=FOLDER` asks for it. */
  static void photograph(String name) throws Exception {
    String folder = System.getProperty("screenshots");
    if (folder != null) {
      Thread.sleep(1500); // for painting
      Rectangle screen = new Rectangle(Toolkit.getDefaultToolkit().getScreenSize());
      ImageIO.write(new Robot().createScreenCapture(screen), "png", new File(folder, name + ".png"));
    }
  }

  private static Predicate<JLabel> named(String name) {
    return label -> name.equals(label.getText());
  }
}
