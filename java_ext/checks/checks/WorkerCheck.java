package checks;

import static checks.Support.assertSameRows;
import static checks.Support.fit;
import static checks.Support.imputer;
import static checks.Support.read;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.beans.PropertyDescriptor;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.Test;
import weka.classifiers.Classifier;
import weka.classifiers.Evaluation;
import weka.classifiers.meta.FilteredClassifier;
import weka.core.Instances;
import weka.core.WekaPackageManager;
import weka.core.converters.ConverterUtils.DataSource;
import weka.experiment.ClassifierSplitEvaluator;
import weka.experiment.CrossValidationResultProducer;
import weka.experiment.Experiment;
import weka.experiment.InstancesResultListener;
import weka.experiment.PropertyNode;
import weka.filters.Filter;

/** The life of the Python process. */
public class WorkerCheck {
  private static Filter withPython(String python) {
    return Support.filter(Support.IMPUTE, "-algorithm", "mean-mode", "-python", python);
  }

  private static void assertAdvises(String python, String... phrases) {
    Exception error = assertThrows(Exception.class, () -> fit(withPython(python), read("labor")));
    for (String phrase : phrases) {
      assertTrue(error.getMessage(), error.getMessage().replace('\n', ' ').contains(phrase));
    }
  }

  private static <T> FutureTask<T> inThread(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }

  /** Starts work that never ends, and returns once a worker is at it. */
  private static FutureTask<Instances> endlessWork(Thread[] caller) throws Exception {
    fit(imputer("mean-mode"), read("labor"));
    FutureTask<Instances> task = inThread(() -> {
      caller[0] = Thread.currentThread();
      return fit(imputer(Support.ENDLESS), read("labor"));
    });
    Support.await("the work", () -> caller[0] != null && caller[0].getState() == Thread.State.WAITING);
    return task;
  }

  @Test
  public void aCrossValidationStartsPythonOnce() throws Exception {
    String python = Support.script("echo started | tee -a \"$0.log\"; exec '" + Support.recordedPython() + "' \"$@\"");
    FilteredClassifier classifier = new FilteredClassifier();
    classifier.setFilter(Support.filter(Support.IMPUTE, "-python", python));
    Instances labor = read("labor");
    Evaluation evaluation = new Evaluation(labor);
    evaluation.crossValidateModel(classifier, labor, 10, new Random(1));
    assertEquals(0, evaluation.unclassified(), 0);
    assertTrue(evaluation.toSummaryString(), evaluation.pctCorrect() > 65);
    assertEquals(List.of("started"), Files.readAllLines(Path.of(python + ".log")));
  }

  private static PropertyNode step(Object value, String property, Class<?> owner) throws Exception {
    return new PropertyNode(value, new PropertyDescriptor(property, owner), owner);
  }

  @Test
  @SuppressWarnings("unchecked") // WEKA's list of data sets is a raw type
  public void anExperimentRunsAfterItWasSavedAsXml() throws Exception {
    FilteredClassifier classifier = new FilteredClassifier();
    classifier.setFilter(imputer("multi -algorithm \"knn -R 1-3\" -algorithm mean-mode"));
    CrossValidationResultProducer producer = new CrossValidationResultProducer();
    producer.setSplitEvaluator(new ClassifierSplitEvaluator());
    InstancesResultListener results = new InstancesResultListener();
    results.setOutputFile(new File(WekaPackageManager.WEKA_HOME, "results.arff"));
    Experiment experiment = new Experiment();
    experiment.setResultProducer(producer);
    experiment.setResultListener(results);
    experiment.setRunUpper(1);
    experiment.setUsePropertyIterator(true);
    experiment.setPropertyArray(new Classifier[] {classifier});
    experiment.setPropertyPath(new PropertyNode[] {
      step(producer.getSplitEvaluator(), "splitEvaluator", CrossValidationResultProducer.class),
      step(classifier, "classifier", ClassifierSplitEvaluator.class),
    });
    experiment.getDatasets().addElement(Support.sample("labor"));
    String file = new File(WekaPackageManager.WEKA_HOME, "experiment.xml").getPath();
    Experiment.write(file, experiment);

    Experiment loaded = Experiment.read(file);
    loaded.initialize();
    loaded.runExperiment();
    loaded.postProcess();
    Instances table = DataSource.read(results.getOutputFile().getPath());
    assertEquals(10, table.size());
    assertTrue(table.attribute("Key_Scheme_options").value(0).contains("knn"));
  }

  @Test
  public void threadsGetWhatEachWouldGetAlone() throws Exception {
    List<Callable<Instances>> jobs = new ArrayList<>();
    for (int k = 1; k <= 8; k++) {
      String algorithm = "knn -n-neighbors " + k;
      Instances data = read(k % 2 == 0 ? "labor" : "vote");
      jobs.add(() -> {
        Filter filter = imputer(algorithm);
        fit(filter, data);
        return Filter.useFilter(data, filter);
      });
    }
    List<FutureTask<Instances>> together = new ArrayList<>();
    jobs.forEach(job -> together.add(inThread(job)));
    for (int job = 0; job < jobs.size(); job++) {
      assertSameRows(together.get(job).get(), jobs.get(job).call());
    }
  }

  @Test
  public void aCopyWorksWhenTheWorkerHasForgottenItsModelOrDied() throws Exception {
    Instances labor = read("labor");
    Filter filter = imputer("auto");
    Instances expected = fit(filter, labor);
    for (int other = 0; other < 10; other++) {
      fit(imputer("mean-mode"), labor);
    }
    assertSameRows(expected, Filter.useFilter(labor, Filter.makeCopy(filter)));
    Support.killWorkers();
    assertSameRows(expected, Filter.useFilter(labor, Filter.makeCopy(filter)));
  }

  @Test
  public void aFittedFilterWorksWhereItsOwnPythonIsAbsent() throws Exception {
    String python = Support.script("exec '" + Support.recordedPython() + "' \"$@\"");
    Filter filter = withPython(python);
    Instances expected = fit(filter, read("labor"));
    Support.killWorkers();
    assertTrue(new File(python).delete());
    assertSameRows(expected, Filter.useFilter(read("labor"), filter));
  }

  @Test
  public void stopEndsTheWorkAndSparesThoseWhoWait() throws Exception {
    Support.killWorkers();
    Thread[] caller = new Thread[1];
    FutureTask<Instances> endless = endlessWork(caller);
    ProcessHandle worker = Support.workers().get(0);
    FutureTask<Instances> waiting = inThread(() -> fit(imputer("mean-mode"), read("labor")));
    caller[0].interrupt();
    assertTrue(assertThrows(ExecutionException.class, endless::get).getCause() instanceof InterruptedException);
    assertEquals(0, Support.gaps(waiting.get()));
    Support.await("the worker's end", () -> !worker.isAlive());
  }

  @Test
  public void aWorkerThatDiesAtWorkIsReportedAndReplaced() throws Exception {
    FutureTask<Instances> endless = endlessWork(new Thread[1]);
    Support.killWorkers();
    String message = assertThrows(ExecutionException.class, endless::get).getCause().getMessage();
    assertTrue(message, message.contains("ended unexpectedly") && message.contains("Try again"));
    assertEquals(0, Support.gaps(fit(imputer("mean-mode"), read("labor"))));
  }

  @Test
  public void aMistakeDoesNotCostTheWorker() throws Exception {
    fit(imputer("mean-mode"), read("labor"));
    List<ProcessHandle> before = Support.workers();
    assertThrows(Exception.class, () -> fit(imputer("knn -R 99"), read("labor")));
    fit(imputer("mean-mode"), read("labor"));
    assertFalse(before.isEmpty());
    assertTrue(before.containsAll(Support.workers()));
  }

  @Test
  public void anUnusablePythonIsExplained() throws Exception {
    String install = "weka-impute explorer install";
    assertAdvises("/no/such/python", "cannot run /no/such/python", install);
    // Without its site-packages, it is a Python that lacks weka-impute.
    assertAdvises(Support.script("exec '" + Support.recordedPython() + "' -I -S \"$@\""), "No module named", install);
    assertAdvises(Support.script("echo 'weka-impute worker 99.1'; exec cat"), "has 99.1", install);
  }
}
