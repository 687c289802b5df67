package checks;

import java.nio.file.Files;
import java.nio.file.Path;

/** Runs weka.Run on each line of a file, whose words are separated by tabs, to save starting a JVM for each. */
public final class Commands {
  private Commands() {}

  public static void main(String[] arguments) throws Exception {
    for (String line : Files.readAllLines(Path.of(arguments[0]))) {
      System.err.println("> " + line);
      weka.Run.main(line.split("\t"));
    }
  }
}
