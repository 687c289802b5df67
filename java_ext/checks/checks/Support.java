package checks;

import static org.junit.Assert.assertEquals;

import java.io.File;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import weka.core.Instances;
import weka.core.Utils;
import weka.core.WekaPackageManager;
import weka.core.converters.ConverterUtils.DataSource;
import weka.filters.Filter;

/** The checks see the package only as WEKA does: installed in the WEKA home, and found by name. */
final class Support {
  static final String IMPUTE = "weka.filters.unsupervised.attribute.ImputeMissingValues";
  static final String INJECT = "weka.filters.unsupervised.attribute.InjectMissingValues";
  /** Long enough never to finish in a check. */
  static final String ENDLESS = "irssi -engine native -epsilon 0 -num-epochs 100000000 -jobs 1";

  private static final long PATIENCE = Long.getLong("patience", 120) * 1_000_000_000;

  static {
    WekaPackageManager.loadPackages(false);
  }

  private Support() {}

  static Filter filter(String name, String... options) {
    try {
      return (Filter) Utils.forName(Filter.class, name, options);
    } catch (Exception e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  static Filter imputer(String algorithm) {
    return filter(IMPUTE, "-algorithm", algorithm);
  }

  static Filter injector(String algorithm) {
    return filter(INJECT, "-algorithm", algorithm);
  }

  static File sample(String name) {
    return new File("arff_data", name + ".arff").getAbsoluteFile();
  }

  static Instances read(String name) throws Exception {
    Instances data = DataSource.read(sample(name).getPath());
    data.setClassIndex(data.numAttributes() - 1);
    return data;
  }

  static Instances arff(String... lines) throws Exception {
    return new Instances(new StringReader("@relation r\n" + String.join("\n", lines) + "\n"));
  }

  static Instances fit(Filter filter, Instances data) throws Exception {
    filter.setInputFormat(data);
    return Filter.useFilter(data, filter);
  }

  static int gaps(Instances data) {
    int count = 0;
    for (int column = 0; column < data.numAttributes(); column++) {
      count += data.attributeStats(column).missingCount;
    }
    return count;
  }

  /** With every digit, and with weights. */
  static List<String> lines(Instances data) {
    return data.stream().map(row -> row.toStringMaxDecimalDigits(20)).collect(Collectors.toList());
  }

  static void assertSameRows(Instances expected, Instances actual) {
    assertEquals(lines(expected), lines(actual));
  }

  /** A stand-in for a Python. */
  static String script(String body) throws Exception {
    Path path = Files.createTempFile(WekaPackageManager.WEKA_HOME.toPath(), "python", ".sh");
    Files.writeString(path, "#!/bin/sh\n" + body + "\n");
    path.toFile().setExecutable(true);
    return path.toString();
  }

  static String recordedPython() throws Exception {
    return Files.readString(WekaPackageManager.WEKA_HOME.toPath().resolve("props/weka-impute-python.txt")).trim();
  }

  static List<ProcessHandle> workers() {
    return ProcessHandle.current().children().filter(ProcessHandle::isAlive).collect(Collectors.toList());
  }

  static void killWorkers() throws Exception {
    workers().forEach(ProcessHandle::destroyForcibly);
    await("the workers' end", () -> workers().isEmpty());
  }

  static void await(String what, Callable<Boolean> happened) throws Exception {
    for (long deadline = System.nanoTime() + PATIENCE; !happened.call(); Thread.sleep(20)) {
      if (System.nanoTime() > deadline) {
        throw new AssertionError("waited in vain for " + what);
      }
    }
  }
}
