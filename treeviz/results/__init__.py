"""What each analysis returns: tables, with what is needed to word them. `treeviz.compute` exports the public names."""
