"""Help, the version, and the exit status for a wrong command line."""

from command import CommandTest


class Usage(CommandTest):
    def test_help_and_version_are_results(self):
        for line, words in {
            "--help": [b"devices", b"run", b"compile", b"bench", b"WAVEKILN_DEVICE"],
            "run --help": [b"--dtype", b"softmax", b"--arg a=NUMBER", b"attention Q K V"],
            "compile --help": [b"--target", b"spirv"],
            "bench -h": [b"matmul:bf16:4096x4096x4096"],
        }.items():
            output, messages = self.wavekiln(line)
            self.assertEqual(messages, "")
            for word in words:
                self.assertIn(word, output)
        self.assertRegex(self.wavekiln("--version")[0], rb"^wavekiln \d+\.\d+\.\d+\n$")

    def test_a_wrong_command_line_is_status_2_and_names_the_fault(self):
        for line, fault in {
            "": "give a command",
            "frobnicate": "frobnicate",
            "devices --yaml": "--yaml",
            "run add a.npy b.npy": "--output",
            "run add a.npy -o c.npy": "add takes 2 input files, not 1",
            "run cube a.npy -o c.npy": "add, sub, mul",
            "run sum a.npy -o c.npy --dtype f128": "f128",
            "run sum --arg axes=1 a.npy -o c.npy": 'no argument "axes"; it takes axis, keep_axis',
            "run sum --arg axis=0.5 a.npy -o c.npy": "axis=0.5",
            "run sum --arg keep_axis=yes a.npy -o c.npy": "true or false",
            "run matmul a.npy b.npy -o c.npy --arg activation=elu": "one of none, relu",
            "run matmul a.npy b.npy -o c.npy --arg split_k=-1": "0 or more",
            "run matmul a.npy b.npy -o c.npy --arg dtype=f128": "f128",
            "run matmul a.npy b.npy -o c.npy --arg bias=": "a file's name",
            "run max_pool2d a.npy -o c.npy --arg window=2x2x2": "2 or 2x3",
            "run rms_norm a.npy -o c.npy --arg residual_out=c.npy": "a file each",
            "run rms_norm a.npy -o c.npy --arg residual_out=./c.npy": "a file each",
            "compile matmul --target ir --arg bias=wide": "no shape",
            "run saxpy a.npy b.npy -o c.npy --arg a": "NAME=VALUE",
            "run saxpy a.npy b.npy -o c.npy --arg a=1,5": "a=1,5",
            "compile add": "--target",
            "compile add --target ptx": "ir, spirv, cuda",
            "compile add --target ir --shape 3x-1": "3x-1",
            "compile sum --target ir --shape 3 --shape 3": "at most 1 --shape",
            "bench cube": "cube",
            "bench add:i32": "f16, bf16, f32 or f64",
            "bench add:0": "nothing to time",
            "bench add:8:9": "OP[:TYPE][:SIZE]",
            "bench add:2^64": "2^64",
            "bench matmul:provider=cublas": "transpose_b, tf32, dtype",
            "bench matmul:tf32=perhaps": "true or false",
            "bench attention:8x8": "BATCHxHEADSxTOKENSxWIDTH",
            "bench quantized_matmul:1x8x40": "32 weights",
            "bench --ask-peer": "--json",
            "bench matmul:8x8": "MxNxK",
            "bench --device abacus": "abacus",
        }.items():
            with self.subTest(line):
                self.refused(line, 2, fault, "--help")

    def test_an_empty_value_is_not_taken_for_the_default(self):
        self.refused(["bench", "--device", ""], 2, "--device")

    def test_a_result_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            self.refused("devices", 1, "cannot write stdout", stdout=full)
