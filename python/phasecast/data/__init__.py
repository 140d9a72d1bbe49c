"""From a table, a frame or an array to a Recording. Input is checked once, here."""
