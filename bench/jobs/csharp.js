// The C# client under Mono, in a game loop that sleeps a millisecond between polls.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { catalogOf, definePacket, generateCsharp, t } from 'realmgate/packets';
import { using } from '../load/processes.js';
import { realmgate, WITH_GAME } from '../load/servers.js';

const RUNTIME = join(import.meta.dirname, '../../clients/csharp/Runtime');
const fields = { id: t.u32, x: t.f32, y: t.f32 };
const packets = ['Move', 'Moved'].map((name, i) => definePacket({ name, tag: 2, subject: i + 1, fields }));

const PROGRAM = `using System; using System.Diagnostics; using System.Threading; using Packets; using Realmgate;
class Bench {
  static double Cpu => Process.GetCurrentProcess().TotalProcessorTime.TotalSeconds;
  static void Time(string job, int rounds, double each, Action round) {
    for (int i = 0; i < rounds / 10; i++) round();
    double cpu = Cpu, bytes = GC.GetAllocatedBytesForCurrentThread();
    for (int i = 0; i < rounds; i++) round();
    bytes = GC.GetAllocatedBytesForCurrentThread() - bytes;
    Console.WriteLine(job + "|" + (long)(rounds * each / (Cpu - cpu)) + "|" + (long)(bytes / rounds / each));
  }
  static void Main(string[] words) {
    var move = new Move { Id = 70000, X = 1, Y = 2 };
    byte[] frame = move.Encode();
    Time("Encode", 10000000, 1, () => move.Encode());
    Time("Decode", 10000000, 1, () => Move.Packet.Decode(frame));
    var client = new RealmgateClient(words[0], new ClientOptions { Version = "1.0.0" });
    int due = 0;
    client.On(Moved.Packet, moved => due--);
    client.Closed += ending => { throw new Exception(ending.Message); };
    var seat = client.Join("c0");
    for (; !seat.IsCompleted; client.Poll()) Thread.Sleep(1);
    foreach (int batch in new[] { 1, 100 }) Time("Exchange, " + batch + " at a time", 3000, batch, () => {
      for (; due < batch; due++) client.Send(move);
      for (; due > 0; client.Poll()) Thread.Sleep(1);
    });
  }
}`;

export async function csharp() {
  if (spawnSync('mcs', ['--version']).error) return [{ job: 'The C# client was skipped: it needs mono and mcs' }];
  const cwd = mkdtempSync(join(tmpdir(), 'realmgate-bench-'));
  const run = (program, ...words) => execFileSync(program, words, { cwd, encoding: 'utf8', timeout: 120_000 });
  try {
    writeFileSync(join(cwd, 'Bench.cs'), PROGRAM);
    writeFileSync(join(cwd, 'Packets.cs'), generateCsharp(catalogOf(packets)));
    run('mcs', '-optimize', '-out:Bench.exe', 'Bench.cs', 'Packets.cs', `-recurse:${RUNTIME}/*.cs`);
    const server = realmgate({ ...WITH_GAME, limits: { frames_per_second: 1e7, bytes_per_second: 1e9 } })(1);
    const output = await using(server, ({ port }) => run('mono', 'Bench.exe', `http://127.0.0.1:${port}`));
    return Array.from(output.matchAll(/^(.*)\|(\d+)\|(\d+)$/gm), ([, job, rate, bytes]) => {
      return { job: `C#: ${job}`, 'packets per CPU-second': +rate, "bytes allocated on the game's thread": +bytes };
    });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
