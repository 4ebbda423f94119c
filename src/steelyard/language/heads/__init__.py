"""Small networks on a frozen encoder's token states, and the decoders of their scores."""
