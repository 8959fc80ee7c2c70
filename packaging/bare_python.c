/* The stock `python` program, linked again so that it finds its library in its own folder, wherever that is. */

int Py_BytesMain(int argc, char **argv);

int main(int argc, char **argv) { return Py_BytesMain(argc, argv); }
