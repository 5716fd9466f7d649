using System;

namespace Realmgate
{
    /// <summary>The frames that are Realmgate's own, and not the game's.</summary>
    sealed class ClientProtocol
    {
        public const int ServerTag = 255, LeftSubject = 0, NoticeSubject = 2, PingSubject = 3, EntitiesSubject = 4, CallSubject = 5, ReceiptSubject = 6, DrawnTimeSubject = 7, AnswerSubject = 8;

        public readonly Framing Framing;
        /// <summary>A frame that the server sends back, so all before it has arrived. Feather has none.</summary>
        public readonly byte[] Ping;
        /// <summary>A frame that ends the session. Feather has none.</summary>
        public readonly byte[] Goodbye;
        readonly PacketAddress notices;

        public ClientProtocol(Framing framing, string noticeHeader)
        {
            Framing = framing;
            if (noticeHeader != null) notices = PacketAddress.Feather(noticeHeader);
            if (framing != Framing.DarkRift) return;
            notices = PacketAddress.DarkRift(ServerTag, NoticeSubject);
            Ping = ControlFrame(PingSubject);
            Goodbye = ControlFrame(LeftSubject);
        }

        /// <summary>Whether it answers a call. That goes to the game's thread in order with the game's frames.</summary>
        public static bool IsAnswer(Frame frame) => frame.Framing == Framing.DarkRift && frame.Tag == ServerTag && frame.Subject == AnswerSubject;

        /// <summary>Whether it is an entity frame. That too goes to the game's thread.</summary>
        public static bool IsEntities(Frame frame) => frame.Framing == Framing.DarkRift && frame.Tag == ServerTag && frame.Subject == EntitiesSubject;

        /// <summary>Whether the session's own thread deals with it.</summary>
        public bool IsOwn(Frame frame) => Framing == Framing.DarkRift ? frame.Tag == ServerTag && frame.Subject != AnswerSubject && frame.Subject != EntitiesSubject : notices != null && notices.Marks(frame);

        /// <summary>Null if the frame is no notice.</summary>
        public Notice NoticeIn(Frame frame)
        {
            if (!notices.Marks(frame)) return null;
            int at = notices.BodyAt(frame);
            try
            {
                return new Notice(JsonReader.ReadObject(frame.Buffer, at, frame.BodyEnd - at));
            }
            catch (FormatException)
            {
                throw new PacketException("A notice", "is not a JSON object, or nests too deeply");
            }
        }

        /// <summary>A frame whose body is one 48-bit integer.</summary>
        public static byte[] CountFrame(byte subject) => new byte[] { 15, 0, 0, 0, 1, 0, 0, 1, 0, 0, ServerTag, subject, 0, 0, 0, 0, 0, 0, 0 };

        public static void SetCount(byte[] frame, long count)
        {
            for (int index = 0; index < 6; index++) frame[Frame.DarkRiftHeader + index] = unchecked((byte)(count >> index * 8));
        }

        static byte[] ControlFrame(byte subject) => new byte[] { 9, 0, 0, 0, 1, 0, 0, 1, 0, 0, ServerTag, subject, 0 };
    }
}
