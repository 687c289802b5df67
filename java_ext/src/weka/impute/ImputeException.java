package weka.impute;

import weka.core.WekaException;

/** Something for the user to put right. The message says what, so no stack trace is kept to bury it. */
public final class ImputeException extends WekaException {
  private static final long serialVersionUID = 1L;

  ImputeException(String message) {
    // WEKA's dialogs do not wrap their text.
    super(message.replaceAll("(?m)(?=.{91})(.{40,90}) ", "$1\n"));
  }

  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
