noinst_LIBRARIES += libwatch.a
libwatch_a_SOURCES =
