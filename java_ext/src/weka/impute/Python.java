package weka.impute;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Map;
import weka.core.WekaPackageManager;

/** Which Python runs the worker, and how it is started. */
final class Python {
  private static final String REMEDY = "\n\nIn a terminal, with the Python that has weka-impute, run\n"
      + "    weka-impute explorer install\nor give that Python's path in the filter's python setting (-python).";

  private Python() {}

  /** The filter's own setting, else the one that the installer recorded, else the one on the path. */
  static String choose(String setting) throws IOException {
    if (!setting.trim().isEmpty()) {
      return setting.trim();
    }
    File record = new File(WekaPackageManager.WEKA_HOME, "props/weka-impute-python.txt");
    if (record.isFile()) {
      return new String(Files.readAllBytes(record.toPath()), StandardCharsets.UTF_8).trim();
    }
    return File.separatorChar == '\\' ? "python" : "python3";
  }

  static Process startWorker(String python) throws ImputeException {
    ProcessBuilder builder = new ProcessBuilder(python, "-m", "weka_impute.explorer.worker");
    Map<String, String> environment = builder.environment();
    environment.put("WEKA_HOME", WekaPackageManager.WEKA_HOME.getAbsolutePath()); // for its learners
    environment.put("PYTHONSAFEPATH", "1"); // or the working folder's files would pass for modules
    environment.put("PYTHONIOENCODING", "utf-8");
    try {
      return builder.start();
    } catch (IOException e) {
      throw new ImputeException("This filter needs Python, and cannot run " + python + "." + REMEDY);
    }
  }

  static ImputeException didNotStart(String python, String said) {
    String lastLine = said.replaceFirst(".*: Error while finding module.*?\\((.*)\\)$", "$1");
    String cause = lastLine.isEmpty() ? "." : ":\n" + lastLine;
    return new ImputeException("weka-impute does not start on " + python + cause + REMEDY);
  }

  static ImputeException mismatch(String python, String stamp) {
    return new ImputeException("This WEKA package is weka-impute " + Catalog.STAMP + ", but " + python + " has "
        + stamp + ".\n\nTo make them the same, run\n    weka-impute explorer install\nand restart WEKA.");
  }
}
