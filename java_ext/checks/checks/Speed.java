package checks;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;
import weka.filters.Filter;

/**
 * WEKA's side of benchmarks/explorer.py. For each line of a file's path and a method, it answers with the
 * seconds for the whole table, and the median and 99th percentile of those for a later row with gaps.
 */
public final class Speed {
  private static final int ROWS = 300;

  private Speed() {}

  public static void main(String[] arguments) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    Instances data = null;
    String loaded = "";
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split("\t");
      data = words[0].equals(loaded) ? data : DataSource.read(words[0]);
      loaded = words[0];
      Filter filter = Support.imputer(words[1]);
      long start = System.nanoTime();
      Support.fit(filter, data);
      double whole = (System.nanoTime() - start) / 1e9;
      double[] rows = data.stream().filter(Instance::hasMissingValue).limit(ROWS)
          .mapToDouble(row -> secondsForRow(filter, row)).toArray();
      Arrays.sort(rows);
      System.out.println(whole + " " + rows[rows.length / 2] + " " + rows[rows.length * 99 / 100]);
    }
  }

  private static double secondsForRow(Filter filter, Instance row) {
    long start = System.nanoTime();
    try {
      filter.input(row);
      filter.batchFinished();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
    filter.output();
    return (System.nanoTime() - start) / 1e9;
  }
}
