"""The built-in extensions. The core never imports them."""
