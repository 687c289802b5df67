package weka.impute;

import java.util.ArrayList;
import java.util.List;
import java.util.TimeZone;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import weka.core.Attribute;
import weka.core.DenseInstance;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.SparseInstance;
import weka.core.Utils;

/** A batch with the worker's changes made to it. */
final class Output {
  private final Instances input;
  private final Reply reply;

  Output(Instances input, Reply reply) {
    this.input = input;
    this.reply = reply;
  }

  Instances format() {
    ArrayList<Attribute> attributes = new ArrayList<>();
    int classIndex = -1;
    for (Reply.Column column : reply.columns) {
      if (column.source >= 0 && column.source == input.classIndex()) {
        classIndex = attributes.size();
      }
      attributes.add(attribute(column));
    }
    Instances format = new Instances(input.relationName(), attributes, 0);
    format.setClassIndex(classIndex);
    return format;
  }

  private Attribute attribute(Reply.Column column) {
    if (column.source < 0) {
      return new Attribute(column.name);
    }
    Attribute old = input.attribute(column.source);
    if (!old.isNominal() || (column.kept == old.numValues() && column.added.isEmpty())) {
      return (Attribute) old.copy();
    }
    List<String> labels = new ArrayList<>();
    IntStream.range(0, column.kept).mapToObj(old::value).forEach(labels::add);
    labels.addAll(column.added);
    Attribute relabelled = new Attribute(column.name, labels, old.getMetadata());
    relabelled.setWeight(old.weight());
    return relabelled;
  }

  /** Gives the rows in order. Their strings and nested tables are added to the format. */
  void rows(Instances format, Consumer<Instance> sink) {
    int width = format.numAttributes();
    int[] texts = IntStream.range(0, width)
        .filter(c -> format.attribute(c).isString() || format.attribute(c).isRelationValued()).toArray();
    boolean[] local = new boolean[width];
    IntStream.range(0, width).forEach(c -> local[c] = Dates.isLocal(format.attribute(c)));
    TimeZone zone = TimeZone.getDefault();
    int[] next = IntStream.range(0, width).map(reply.starts::get).toArray();
    for (int index = 0, count = input.size(); index < count; index++) {
      Instance row = input.get(index);
      double[] cells = arranged(row.toDoubleArray());
      for (int column = 0; column < width; column++) {
        if (reply.changed.get(column * count + index)) {
          double value = reply.newValues.get(next[column]++);
          cells[column] = local[column] ? Dates.fromPython(value, zone) : value;
        }
      }
      for (int column : texts) {
        cells[column] = carried(cells[column], reply.columns[column], format.attribute(column));
      }
      boolean sparse = row instanceof SparseInstance;
      sink.accept(sparse ? new SparseInstance(row.weight(), cells) : new DenseInstance(row.weight(), cells));
    }
  }

  private double[] arranged(double[] cells) {
    if (cells.length == reply.columns.length) {
      return cells; // columns are only ever added
    }
    double[] wider = new double[reply.columns.length];
    for (int column = 0; column < wider.length; column++) {
      int source = reply.columns[column].source;
      wider[column] = source < 0 ? 0 : cells[source];
    }
    return wider;
  }

  private double carried(double cell, Reply.Column column, Attribute to) {
    if (Utils.isMissingValue(cell)) {
      return cell;
    }
    Attribute from = input.attribute(column.source);
    int index = (int) cell;
    if (to.isRelationValued()) {
      return to.addRelation(from.relation(index));
    }
    return to.addStringValue(index < column.kept ? from.value(index) : column.added.get(index - column.kept));
  }
}
