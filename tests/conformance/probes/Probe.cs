using System;

static class Probe {
    static void Main() {
        string line = "OBS " + Environment.Version + " Environment.ProcessorCount " + Environment.ProcessorCount + "\n";
        // Console.WriteLine would need more reference assemblies, which differ between versions.
        Console.OpenStandardOutput().Write(System.Text.Encoding.ASCII.GetBytes(line));
    }
}
