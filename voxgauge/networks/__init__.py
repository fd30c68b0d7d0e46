"""Networks that give a whole recording one label. Only `design` can be imported without PyTorch."""
