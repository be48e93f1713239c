"""What common programs read and write, whichever shell starts them."""
