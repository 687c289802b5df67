package checks;

import static checks.Support.arff;
import static checks.Support.assertSameRows;
import static checks.Support.fit;
import static checks.Support.gaps;
import static checks.Support.imputer;
import static checks.Support.injector;
import static checks.Support.lines;
import static checks.Support.read;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotEquals;
import static org.junit.Assert.assertTrue;

import java.util.List;
import java.util.TimeZone;
import org.junit.Test;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.SparseInstance;
import weka.filters.Filter;

/** What happens to rows, batches and headers. */
public class DataCheck {
  /** As FilteredClassifier does it. */
  private static Instances rowByRow(Filter filter, Instances data) throws Exception {
    Instances result = filter.getOutputFormat();
    for (Instance row : data) {
      assertTrue(filter.input(row));
      filter.batchFinished();
      result.add(filter.output());
    }
    return result;
  }

  @Test
  public void aRowGetsTheSameFillAloneAndInAnyBatch() throws Exception {
    Instances labor = read("labor");
    Filter filter = imputer("auto");
    Instances first = fit(filter, labor);
    assertEquals(0, gaps(first));
    assertSameRows(first, Filter.useFilter(labor, filter));
    assertSameRows(first, rowByRow(filter, labor));
    assertEquals(0, Filter.useFilter(new Instances(labor, 0), filter).size());
    assertSameRows(read("labor"), labor);
  }

  @Test
  public void theClassIsNeitherFilledNorAPredictor() throws Exception {
    Instances labor = read("labor");
    Instances unlabelled = new Instances(labor);
    unlabelled.forEach(Instance::setClassMissing);
    Instances blind = fit(imputer("knn"), unlabelled);
    assertEquals(labor.size(), gaps(blind));
    Instances sighted = fit(imputer("knn"), labor);
    sighted.forEach(Instance::setClassMissing);
    assertSameRows(blind, sighted);
  }

  @Test
  public void aNewInputFormatStartsAfresh() throws Exception {
    Filter filter = imputer("mean-mode");
    fit(filter, read("labor"));
    assertEquals(List.of("4", "4"), lines(fit(filter, arff("@attribute x numeric", "@data", "4", "?"))));
    assertEquals(0, fit(filter, arff("@attribute x numeric", "@data")).size());
  }

  @Test
  public void weightsCountAndSparseRowsStaySparse() throws Exception {
    Instances data = arff("@attribute x numeric {2}", "@attribute y numeric", "@data", "{0 8},{3}", "0,1", "{0 ?}");
    Instances filled = fit(imputer("mean-mode"), data);
    assertEquals(List.of("{0 8},{3}", "0,1", "{0 6}"), lines(filled));
    assertTrue(filled.get(2) instanceof SparseInstance);
    assertEquals(2, filled.attribute(0).weight(), 0);
  }

  @Test
  public void stringsAndNestedTablesPassThroughInEveryBatch() throws Exception {
    String header = "@attribute s string\n@attribute bag relational\n@attribute a numeric\n@end bag\n"
        + "@attribute x numeric\n@data";
    Filter filter = imputer("auto");
    Instances first = fit(filter, arff(header, "naïve😀,'1\\n2',5", "?,?,?", "b,'?',5"));
    assertSameRows(arff(header, "naïve😀,'1\\n2',5", "?,?,5", "b,'?',5"), first);
    Instances later = arff(header, "new,'7',?", "b,'8',1");
    Instances expected = arff(header, "new,'7',5", "b,'8',1");
    assertSameRows(expected, Filter.useFilter(later, filter));
    for (int index = 0; index < later.size(); index++) {
      filter.input(later.get(index));
      assertEquals(expected.get(index).toString(), filter.output().toString());
    }
  }

  @Test
  public void aLabelThatOnlyALaterBatchNeedsIsDeclaredButNotForTheClass() throws Exception {
    String header = "@attribute s string\n@attribute n {a}\n@attribute c {yes,no}\n@data";
    Instances first = arff(header, "x,a,yes");
    first.setClassIndex(2);
    Filter filter = imputer("constant -label \"não sei\"");
    assertEquals(2, fit(filter, first).numClasses());
    assertEquals(List.of("y,a,no", "'não sei','não sei',?"),
        lines(Filter.useFilter(arff(header, "y,a,no", "?,?,?"), filter)));
  }

  @Test
  public void indicatorsGoBeforeTheClass() throws Exception {
    Instances data = arff("@attribute x numeric", "@attribute c string", "@data", "2,a", "?,b");
    data.setClassIndex(1);
    Filter filter = imputer("mean-mode -add-indicator");
    Instances filled = fit(filter, data);
    assertEquals(List.of("2,0,a", "2,1,b"), lines(filled));
    assertEquals(2, filled.classIndex());
    assertSameRows(filled, Filter.useFilter(data, filter));
  }

  @Test
  public void aDateIsFilledAlikeInEveryTimeZone() throws Exception {
    TimeZone usual = TimeZone.getDefault();
    try {
      for (String zone : new String[] {"UTC", "America/New_York", "Pacific/Auckland"}) {
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        String header = "@attribute d date yyyy-MM-dd\n@data";
        Instances data = arff(header, "2020-01-01", "2020-07-02", "?");
        for (String[] fill : new String[][] {{"constant", "2000-01-01"}, {"mean-mode", "2020-04-02"}}) {
          Instances filled = fit(imputer(fill[0]), data);
          assertEquals(zone, arff(header, fill[1]).get(0).value(0), filled.get(2).value(0), 0);
          assertEquals(zone, data.get(1).value(0), filled.get(1).value(0), 0);
        }
      }
    } finally {
      TimeZone.setDefault(usual);
    }
  }

  @Test
  public void anInjectorCanTakeLabelsOutOfTheHeader() throws Exception {
    Instances data = arff("@attribute n {NA,b}", "@attribute s string", "@data", "NA,x", "b,NA");
    Filter filter = injector("values -values NA -update-header");
    Instances holed = fit(filter, data);
    assertEquals(List.of("?,x", "b,?"), lines(holed));
    assertEquals(1, holed.attribute(0).numValues());
    assertSameRows(holed, Filter.useFilter(data, filter));
  }

  @Test
  public void eachCopyOfAnInjectorContinuesItsOwnStream() throws Exception {
    Instances iris = read("iris");
    for (String algorithm : new String[] {"mcar", "random-percentage", "multi -algorithm mnar"}) {
      Filter filter = injector(algorithm);
      Instances first = fit(filter, iris);
      Filter copy = Filter.makeCopy(filter);
      Instances second = Filter.useFilter(iris, filter);
      assertNotEquals(lines(first), lines(second));
      assertSameRows(second, Filter.useFilter(iris, copy));
      assertSameRows(first, fit(filter, iris));
    }
  }

  @Test
  public void anInjectorKeepsItsRatioRowByRow() throws Exception {
    Instances iris = read("iris");
    for (String algorithm : new String[] {"random-percentage -percentage 0.1", "mcar -ratio 0.1", "mar -ratio 0.1"}) {
      Filter filter = injector(algorithm);
      fit(filter, iris);
      assertEquals(algorithm, 60, gaps(rowByRow(filter, iris)), 30);
    }
  }
}
