package weka.impute;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import weka.core.Capabilities;
import weka.core.Capabilities.Capability;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.Option;
import weka.core.Utils;
import weka.core.WeightedAttributesHandler;
import weka.core.WeightedInstancesHandler;
import weka.filters.Filter;
import weka.filters.UnsupervisedFilter;

/**
 * A filter whose work is done by the Python worker. It learns from the first batch only.
 *
 * <p>A later row is available at once, as FilteredClassifier demands. But rows are sent only when some output
 * is asked for, so that a whole later batch crosses the pipe in one piece.
 */
public abstract class WorkerFilter<S extends Scheme> extends Filter
    implements UnsupervisedFilter, WeightedInstancesHandler, WeightedAttributesHandler {
  private static final long serialVersionUID = 1L;

  protected S algorithm;
  private final Class<S> family;
  private final String defaultAlgorithm;
  private String python = "";
  private Model model;
  private transient boolean holdsWholeBatches;

  protected WorkerFilter(Class<S> family, String defaultAlgorithm) {
    this.family = family;
    this.defaultAlgorithm = defaultAlgorithm;
    try {
      algorithm = Specs.read(family, defaultAlgorithm);
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  public String getPython() {
    return python;
  }

  public void setPython(String python) {
    this.python = python;
  }

  public String pythonTipText() {
    return "The path of a Python that has weka-impute. If it is empty, the Python that installed the package.";
  }

  public abstract String algorithmTipText();

  @Override
  public Enumeration<Option> listOptions() {
    List<Option> options = new ArrayList<>();
    String about = "\t" + algorithmTipText() + " Its name and options, in quotes:\n\t"
        + String.join(", ", Specs.names(family)) + "\n\t(default: " + defaultAlgorithm + ")";
    options.add(new Option(about, "algorithm", 1, "-algorithm <name and options>"));
    options.add(new Option("\t" + pythonTipText(), "python", 1, "-python <path>"));
    options.addAll(Collections.list(super.listOptions()));
    options.add(new Option("", "", 0, "\nOptions inside -algorithm \"" + algorithm.names()[0] + " ...\":"));
    options.addAll(Collections.list(algorithm.listOptions()));
    return Collections.enumeration(options);
  }

  @Override
  public void setOptions(String[] words) throws Exception {
    String spec = Utils.getOption("algorithm", words);
    algorithm = Specs.read(family, spec.isEmpty() ? defaultAlgorithm : spec);
    python = Utils.getOption("python", words);
    super.setOptions(words);
    Utils.checkForRemainingOptions(words);
  }

  @Override
  public String[] getOptions() {
    List<String> words = new ArrayList<>(Arrays.asList("-algorithm", Specs.write(algorithm)));
    if (!python.isEmpty()) {
      Collections.addAll(words, "-python", python);
    }
    Collections.addAll(words, super.getOptions());
    return words.toArray(new String[0]);
  }

  @Override
  public Capabilities getCapabilities() {
    Capabilities capabilities = super.getCapabilities();
    capabilities.disableAll();
    capabilities.enableAllAttributes();
    capabilities.enableAllClasses();
    capabilities.enable(Capability.MISSING_VALUES);
    capabilities.enable(Capability.MISSING_CLASS_VALUES);
    capabilities.enable(Capability.NO_CLASS);
    return capabilities;
  }

  @Override
  public String getRevision() {
    return Catalog.STAMP;
  }

  @Override
  public void run(Object filter, String[] options) {
    ((WorkerFilter<?>) filter).runCommand(options);
  }

  /** The command line takes each row's output as soon as it can, but it can also wait for the batch. */
  protected final void runCommand(String[] options) {
    holdsWholeBatches = true;
    runFilter(this, options);
  }

  @Override
  public boolean setInputFormat(Instances format) throws Exception {
    super.setInputFormat(format);
    model = null;
    return false;
  }

  @Override
  public boolean input(Instance row) {
    requireFormat();
    if (m_NewBatch) {
      resetQueue();
      m_NewBatch = false;
    }
    bufferInput(row);
    return model != null && !holdsWholeBatches;
  }

  @Override
  public boolean batchFinished() throws Exception {
    requireFormat();
    if (model == null || !getInputFormat().isEmpty()) {
      filterBuffer();
    }
    m_NewBatch = true;
    m_FirstBatchDone = true;
    return numPendingOutput() != 0;
  }

  @Override
  public Instance output() {
    catchUp();
    return super.output();
  }

  @Override
  public Instance outputPeek() {
    catchUp();
    return super.outputPeek();
  }

  @Override
  public int numPendingOutput() {
    catchUp();
    return super.numPendingOutput();
  }

  private void requireFormat() {
    if (getInputFormat() == null) {
      throw new IllegalStateException("No input instance format defined");
    }
  }

  private void catchUp() {
    if (model != null && !getInputFormat().isEmpty()) {
      try {
        filterBuffer();
      } catch (Exception e) {
        throw new IllegalStateException(e.getMessage(), e);
      }
    }
  }

  private void filterBuffer() throws Exception {
    Instances rows = getInputFormat();
    boolean first = model == null;
    try (Status status = new Status(getClass().getSimpleName(), getDebug())) {
      if (first) {
        algorithm.checkLists();
      }
      Model known = first ? new Model(Request.header(rows), "", new byte[0]) : model;
      Request request = new Request(family.getSimpleName(), first ? Specs.write(algorithm) : "", known, rows);
      Reply reply = Worker.of(Python.choose(usablePython())).call(request, status);
      Output output = new Output(rows, reply);
      if (first) {
        setOutputFormat(output.format());
      }
      output.rows(outputFormatPeek(), row -> push(row, false));
      model = known.after(reply);
    } catch (InterruptedException e) {
      throw new InterruptedException("Stopped."); // WEKA shows the message
    } finally {
      flushInput(); // also after a failure, or the rows would come out with the next batch
    }
  }

  /** A saved model may have come from a computer whose Python is elsewhere, and it cannot be edited. */
  private String usablePython() {
    boolean isPath = python.contains("/") || python.contains("\\");
    return model != null && isPath && !new File(python.trim()).exists() ? "" : python;
  }
}
