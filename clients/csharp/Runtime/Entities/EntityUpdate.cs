using System.Collections.Generic;

namespace Realmgate
{
    /// <summary>A field as the server has described it.</summary>
    sealed class SentField
    {
        public string Name, TypeText;
        public long Form;
        /// <summary>Its index among the declared fields, or -1 if its values are not wanted.</summary>
        public int Declared = -1;
    }

    /// <summary>An entity type as the server has described it. The private fields come last.</summary>
    sealed class SentType
    {
        public long Number;
        public string Name;
        public SentField[] Fields;
        public int SharedCount;
        /// <summary>The declaration that reads it, or null.</summary>
        public EntityType Declared;
        /// <summary>The game has been told that its declaration does not fit.</summary>
        public bool IsReported;
    }

    /// <summary>One entity in the view.</summary>
    sealed class SeenEntity
    {
        public long Id;
        public SentType Type;
        public bool IsOwn, HasLeft;
        /// <summary>Null while its type is unread, and once it has left.</summary>
        public EntityCopy Copy;
        /// <summary>One for each field that this client gets. Only the quantized ones use theirs.</summary>
        public long[] Steps;
        /// <summary>The bytes of the other fields while there is no copy, since a declaration may yet come.</summary>
        public byte[][] Kept;
        /// <summary>The number of the last update that teleported it.</summary>
        public long JumpedIn;
        /// <summary>These are null until the game draws or steers it, so a game that does neither pays nothing.</summary>
        public EntityCopy Drawn;
        public Track Track;
        public Prediction Prediction;
    }

    /// <summary>A copy that is gone.</summary>
    struct LeftEntity
    {
        public EntityType Type;
        public EntityCopy Copy;
        public LeaveReason Reason;
    }

    /// <summary>What one frame did to the entities that have copies. The next frame uses it again.</summary>
    sealed class EntityUpdate
    {
        /// <summary>It counts from 1.</summary>
        public long Number;
        /// <summary>The server's clock at that tick, in milliseconds.</summary>
        public long Time;
        /// <summary>When the entities last stood as they did before this frame.</summary>
        public long Since;
        public readonly List<SeenEntity> Entered = new List<SeenEntity>(), Changed = new List<SeenEntity>();
        /// <summary>By the id of each entity that this client steers: the last of its steps that the server has taken.</summary>
        public readonly Dictionary<long, long> Stepped = new Dictionary<long, long>(1);
        /// <summary>The server wants to hear what time the client is drawing.</summary>
        public bool Rewinds;
        public readonly List<LeftEntity> Left = new List<LeftEntity>();
        /// <summary>Some of <see cref="Changed"/> have become this client's own, or are so no longer.</summary>
        public bool HasOwnerChanges;

        public void Clear()
        {
            Number++;
            Entered.Clear();
            Changed.Clear();
            Stepped.Clear();
            Left.Clear();
            HasOwnerChanges = false;
        }
    }
}
