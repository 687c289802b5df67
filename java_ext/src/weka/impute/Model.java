package weka.impute;

import java.io.Serializable;

/** All that a filter has learnt. It is plain bytes, so it is copied and saved with the filter. */
final class Model implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The input format, as the worker reads it. */
  final byte[] header;
  /** Under which the worker may still hold the model; empty if it never does. */
  final String key;
  /** The content of a saved model, or an injector with its random streams. */
  final byte[] state;

  Model(byte[] header, String key, byte[] state) {
    this.header = header;
    this.key = key;
    this.state = state;
  }

  Model after(Reply reply) {
    return reply.state.length == 0 ? this : new Model(header, reply.text, reply.state);
  }
}
